<?php // What Laravel 11 and later supply where config/queue.php is silent.
return ['default' => env('QUEUE_CONNECTION', 'database'), 'connections' => [
    'sync' => ['driver' => 'sync'],
    'database' => ['driver' => 'database', 'connection' => env('DB_QUEUE_CONNECTION'), 'table' => env('DB_QUEUE_TABLE', 'jobs'), 'queue' => env('DB_QUEUE', 'default'), 'retry_after' => (int) env('DB_QUEUE_RETRY_AFTER', 90)],
    'redis' => ['driver' => 'redis', 'connection' => env('REDIS_QUEUE_CONNECTION', 'default'), 'queue' => env('REDIS_QUEUE', 'default'), 'retry_after' => (int) env('REDIS_QUEUE_RETRY_AFTER', 90)],
    'beanstalkd' => ['driver' => 'beanstalkd', 'queue' => env('BEANSTALKD_QUEUE', 'default'), 'retry_after' => (int) env('BEANSTALKD_QUEUE_RETRY_AFTER', 90)],
    'sqs' => ['driver' => 'sqs', 'queue' => env('SQS_QUEUE', 'default')],
    'deferred' => ['driver' => 'deferred'],
    'background' => ['driver' => 'background'],
    'failover' => ['driver' => 'failover', 'connections' => ['database', 'deferred']],
]];
