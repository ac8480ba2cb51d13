<?php

namespace App;

use Illuminate\Support\Facades\DB;
use Throwable;

class Payloads
{
    /** Calls each class in app/Sites, and gives the jobs that it stored or the message of what it threw. */
    public static function bySite(): array
    {
        // One transaction spares a disk flush per job.
        return DB::transaction(fn () => collect(glob(app_path('Sites/*.php')))
            ->map(fn ($path) => basename($path, '.php'))
            ->mapWithKeys(fn ($site) => [$site => self::of("App\\Sites\\$site")])
            ->all());
    }

    private static function of(string $site): array
    {
        try {
            (new $site)->send();
        } catch (Throwable $thrown) {
            return ['thrown' => $thrown->getMessage()];
        }

        $stored = [];
        foreach (Tables::ofQueues() as $connection => $table) {
            foreach (DB::table($table)->get() as $row) {
                $stored[] = ['connection' => $connection, 'queue' => $row->queue] + json_decode($row->payload, true);
            }
            DB::table($table)->delete();
        }

        return ['stored' => $stored];
    }
}
