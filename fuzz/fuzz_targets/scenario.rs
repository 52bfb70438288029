#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let study = lagflow::Study::parse(text);
    lagflow_fuzz::explain(study.and_then(|study| study.plan()));
});
