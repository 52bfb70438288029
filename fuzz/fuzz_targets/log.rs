#![no_main]

const MACHINE: &str = "[[nodes]]\ncores = 8\noffers = 'gpu'\n[policy]\nname = 'random'";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for name in ["jobs.swf", "jobs.csv"] {
        lagflow_fuzz::as_file(name, bytes, |path| {
            let trace = format!("workload.trace={}", path.display());
            lagflow::Study::parse(MACHINE)?.set(&trace)?.solve()
        });
    }
});
