<?php

namespace App;

use Illuminate\Support\Facades\Redis;
use RuntimeException;

/** What jobs and workers tell the suite, and what the suite controls, through files in the storage folder. */
class Probe
{
    public static function note(string $event): void
    {
        file_put_contents(storage_path('journal'), "$event\n", FILE_APPEND);
    }

    /** Work whose first run lasts until the suite opens the gate. Later runs end at once. */
    public static function slowAtFirst(string $id): void
    {
        $isFirst = ! str_contains(file_get_contents(storage_path('journal')), 'start ');
        self::note("start $id");
        while ($isFirst && ! self::isGateOpen()) {
            usleep(20_000);
        }
        self::note("finish $id");
    }

    /** Work that throws until the suite opens the gate. */
    public static function downAtFirst(string $id): void
    {
        self::note("start $id");
        throw_unless(self::isGateOpen(), new RuntimeException('the service is down'));
        self::note("finish $id");
    }

    /** The time at which the suite holds the clock, or null while the real one runs. */
    public static function heldTime(): ?int
    {
        return is_file(storage_path('clock')) ? (int) file_get_contents(storage_path('clock')) : null;
    }

    public static function pass(int $seconds): void
    {
        // Redis expires keys by its own clock.
        $cache = Redis::connection('cache');
        foreach ($cache->keys('*') as $key) {
            if (($left = $cache->ttl($key)) >= 0) {
                $cache->expire($key, $left - $seconds);
            }
        }

        // Renamed into place, so that no worker reads half a number.
        file_put_contents(storage_path('clock.next'), self::heldTime() + $seconds);
        rename(storage_path('clock.next'), storage_path('clock'));
    }

    private static function isGateOpen(): bool
    {
        return file_exists(storage_path('gate'));
    }
}
