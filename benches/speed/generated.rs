#[path = "../../tests/support/mod.rs"]
mod support;

use support::{Checkout, completed, skeleton};

const QUEUES: usize = 20;

/// An app in which every job has a dispatch site and a finding. Each deployment has `workers` workers.
pub fn app(jobs: usize, workers: usize, deployments: usize) -> Checkout {
    let mut files = skeleton("^12.0");
    let mut add = |path: String, text: String| files.insert(path.clone(), completed(&path, &text));
    for job in 0..jobs {
        let fault = ["public $timeout = 120;", "public $tries = 3;", "protected $timeout = 30;"][job % 3];
        let (group, queue) = (job / 100, job % QUEUES);
        add(
            format!("app/Jobs/G{group}/Job{job}.php"),
            format!(
                "class Job{job} implements ShouldQueue\n{{\n    use Queueable;\n    {fault}\n    public function handle(): void {{}}\n}}\n"
            ),
        );
        add(
            format!("app/Services/G{group}/Service{job}.php"),
            format!(
                "class Service{job}\n{{\n    public function run(): void\n    {{\n        \\App\\Jobs\\G{group}\\Job{job}::dispatch()->onQueue('q{queue}');\n    }}\n}}\n"
            ),
        );
    }
    for deployment in 0..deployments {
        let program = |worker: usize| {
            let queues: Vec<String> = (0..QUEUES)
                .filter(|queue| queue % workers == worker % QUEUES)
                .map(|queue| format!("q{queue}"))
                .collect();
            format!(
                "[program:w{worker}]\ncommand=php artisan queue:work --queue={}\nenvironment=HOST=\"h{deployment}\"\nautorestart=true\n\n",
                queues.join(",")
            )
        };
        add(format!("ops/host{deployment}/workers.conf"), (0..workers).map(program).collect());
    }
    Checkout::new(&files)
}
