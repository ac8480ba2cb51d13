<?php

// The suite passes the port of the server that it started.
$server = ['host' => '127.0.0.1', 'port' => env('REDIS_PORT')];

return [
    'default' => 'sqlite',
    'connections' => [
        'sqlite' => ['driver' => 'sqlite', 'database' => storage_path('database.sqlite')],
    ],
    'redis' => [
        'client' => 'phpredis',
        'default' => $server + ['database' => 0],
        'cache' => $server + ['database' => 1],
    ],
];
