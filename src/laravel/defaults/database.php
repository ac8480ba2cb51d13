<?php // What Laravel 11 and later supply where config/database.php is silent.
$server = ['url' => env('REDIS_URL'), 'host' => env('REDIS_HOST', '127.0.0.1'), 'port' => env('REDIS_PORT', '6379')];
return ['default' => env('DB_CONNECTION', 'sqlite'), 'redis' => [
    'default' => $server + ['database' => env('REDIS_DB', '0')],
    'cache' => $server + ['database' => env('REDIS_CACHE_DB', '1')],
]];
