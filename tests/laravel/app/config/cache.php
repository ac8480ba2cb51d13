<?php

return [
    'default' => env('CACHE_DRIVER', 'file'),
    'stores' => [
        'array' => ['driver' => 'array'],
        'file' => ['driver' => 'file', 'path' => storage_path('cache')],
        'redis' => ['driver' => 'redis', 'connection' => 'cache'],
    ],
];
