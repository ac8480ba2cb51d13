#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| queuelint_fuzz::check(&["app/Jobs/Report.php", "deploy/worker.conf"], &format!("<?php // queuelint-ignore{text}")));
