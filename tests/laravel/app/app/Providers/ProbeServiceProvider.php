<?php

namespace App\Providers;

use App\Probe;
use Illuminate\Support\Carbon;
use Illuminate\Support\Facades\Queue;
use Illuminate\Support\ServiceProvider;

class ProbeServiceProvider extends ServiceProvider
{
    private bool $foundNothing = false;

    public function boot(): void
    {
        if (Probe::heldTime() !== null) {
            Carbon::setTestNow(fn ($real) => $real->setTimestamp(Probe::heldTime()));
        }

        // Laravel has no event for an empty poll: it is two turns of the loop with no job between them.
        Queue::before(function () {
            $this->foundNothing = false;
        });
        Queue::looping(function () {
            if ($this->foundNothing) {
                Probe::note('idle '.getmypid());
            }
            $this->foundNothing = true;
        });
    }
}
