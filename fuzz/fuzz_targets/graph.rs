#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for name in ["net.graphml", "net.gml", "net.txt"] {
        lagflow_fuzz::as_file(name, bytes, lagflow::network::Network::read);
    }
});
