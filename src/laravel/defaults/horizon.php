<?php // What Horizon supplies where config/horizon.php is silent.
return [
    'waits' => ['redis:default' => 60],
    'defaults' => ['supervisor-1' => ['connection' => 'redis', 'queue' => ['default'], 'balance' => 'auto', 'maxProcesses' => 1, 'tries' => 1, 'timeout' => 60]],
    'environments' => ['production' => ['supervisor-1' => ['maxProcesses' => 10]], 'local' => []],
];
