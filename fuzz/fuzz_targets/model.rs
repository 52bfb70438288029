#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let study = lagflow::Model::parse(text).map(lagflow::Study::new);
    lagflow_fuzz::explain(study.and_then(|study| study.plan()));
});
