<?php

namespace App\Console;

use App\Payloads;
use App\Probe;
use App\Tables;

class Kernel extends \Illuminate\Foundation\Console\Kernel
{
    protected function commands()
    {
        $this->command('tables', fn () => Tables::create());
        $this->command('pass {seconds}', fn ($seconds) => Probe::pass((int) $seconds));
        $this->command('payloads', fn () => $this->output->write(json_encode(Payloads::bySite())));

        require base_path('routes/console.php');
    }
}
