//! Child processes that end with their owner, also on a panic.

use std::io::{BufRead, BufReader};
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::process::{Child, Command, Stdio};

pub struct Process(pub Child);

impl Process {
    pub fn spawn(command: &mut Command) -> Process {
        Process(command.spawn().unwrap_or_else(|error| panic!("cannot start {:?}: {error}", command.get_program())))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Either fails only if the process is gone already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// An empty redis server on loopback that saves nothing.
pub struct Redis {
    pub port: u16,
    _server: Process,
}

impl Redis {
    pub fn start(folder: &Path) -> Redis {
        // Another process can take the port between the choice and the start.
        (0..5).find_map(|_| Redis::on_free_port(folder)).expect("redis-server exits at its start")
    }

    fn on_free_port(folder: &Path) -> Option<Redis> {
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port();
        let mut server = Process::spawn(
            Command::new("redis-server")
                .args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--save", "", "--appendonly", "no"])
                .current_dir(folder)
                .stdout(Stdio::piped()),
        );
        // Its own log shows that this server has the port. An answer on the port could be anyone's.
        let log = BufReader::new(server.0.stdout.as_mut().unwrap());
        let is_ready = log.lines().map_while(Result::ok).any(|line| line.contains("Ready to accept connections"));
        is_ready.then_some(Redis { port, _server: server })
    }
}
