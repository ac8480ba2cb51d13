#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| queuelint_fuzz::check(&["config/queue.php", "config/horizon.php", "app/Jobs/Other.php"], &format!("<?php {text}")));
