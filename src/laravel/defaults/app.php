<?php // What Laravel supplies where config/app.php is silent.
return ['env' => env('APP_ENV', 'production'), 'name' => env('APP_NAME', 'Laravel')];
