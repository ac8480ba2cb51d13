#!/usr/bin/env php
<?php

// Runs the queuelint binary that was built for this machine.

$system = strtolower(PHP_OS_FAMILY);
$machine = strtolower(php_uname('m'));
$platform = $system.'-'.(['amd64' => 'x86_64', 'aarch64' => 'arm64'][$machine] ?? $machine);
$binary = dirname(__DIR__)."/binaries/$platform/queuelint".($system === 'windows' ? '.exe' : '');

if (! is_file($binary)) {
    fwrite(STDERR, "error: this queuelint package has no binary for $platform\n");
    exit(2);
}

// Unpacking an archive may drop the mode.
if (! is_executable($binary)) {
    chmod($binary, 0755);
}

$process = proc_open(array_merge([$binary], array_slice($argv, 1)), [STDIN, STDOUT, STDERR], $pipes);

exit($process === false ? 2 : proc_close($process));
