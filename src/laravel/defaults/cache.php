<?php // What Laravel 11 and later supply where config/cache.php is silent.
return ['default' => env('CACHE_STORE', 'database'), 'stores' => [
    'array' => ['driver' => 'array'],
    'database' => ['driver' => 'database'],
    'dynamodb' => ['driver' => 'dynamodb'],
    'file' => ['driver' => 'file'],
    'memcached' => ['driver' => 'memcached'],
    'redis' => ['driver' => 'redis', 'connection' => env('REDIS_CACHE_CONNECTION', 'cache')],
]];
