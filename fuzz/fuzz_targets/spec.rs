#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    lagflow_fuzz::as_file("spec.toml", bytes, lagflow::gallery::Spec::read);
});
