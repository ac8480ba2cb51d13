<?php

namespace App;

use Illuminate\Database\Schema\Blueprint;
use Illuminate\Support\Facades\Schema;

class Tables
{
    /** The table of each database connection, by the connection's name. */
    public static function ofQueues(): array
    {
        return array_filter(array_map(fn ($connection) => $connection['table'] ?? null, config('queue.connections')));
    }

    public static function create(): void
    {
        foreach (array_unique(self::ofQueues()) as $name) {
            self::table($name, ['queue', 'payload'], ['attempts', 'reserved_at', 'available_at'], fn ($t) => $t->id());
        }

        $counts = ['total_jobs', 'pending_jobs', 'failed_jobs', 'cancelled_at', 'finished_at'];
        self::table('job_batches', ['name', 'failed_job_ids', 'options'], $counts, fn ($t) => $t->string('id'));
    }

    private static function table(string $name, array $texts, array $integers, callable $addKey): void
    {
        Schema::create($name, function (Blueprint $table) use ($texts, $integers, $addKey) {
            $addKey($table);
            array_map(fn ($column) => $table->text($column)->nullable(), $texts);
            array_map(fn ($column) => $table->integer($column)->nullable(), [...$integers, 'created_at']);
        });
    }
}
