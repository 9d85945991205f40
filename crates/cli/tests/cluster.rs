//! PostgreSQL servers and poolers of a test's own, made with the programs in `KEEPSAKE_TEST_POSTGRES_BIN`.

use std::net::{TcpListener, TcpStream};
use std::process::Command;

use crate::servers::eventually;

pub struct Cluster {
    pub folder: String,
    /// The first server's, whose data is in `data`.
    pub port: u16,
}

pub fn free_port() -> u16 {
    // Below the range that the system hands out, where another test's connection could take it.
    let is_free = |port: &u16| TcpListener::bind(("127.0.0.1", *port)).is_ok();
    std::iter::repeat_with(|| rand::random_range(10_000..20_000)).find(is_free).unwrap()
}

pub fn url_of(port: u16) -> String {
    format!("postgres://keepsake@127.0.0.1:{port}/postgres")
}

fn shell(script: &str) -> String {
    let bin = std::env::var("KEEPSAKE_TEST_POSTGRES_BIN").unwrap();
    // PostgreSQL refuses to run as root.
    let as_owner = r#"[ "$(id -u)" != 0 ] || exec runuser -u postgres -- bash -ec "$0"; exec bash -ec "$0""#;
    let script = format!("export PATH={bin}:$PATH:/usr/sbin\n{script}");
    let output = Command::new("bash").args(["-c", as_owner, &script]).current_dir("/").output().unwrap();
    assert!(output.status.success(), "{script}: {output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

impl Cluster {
    /// `prepare` runs in its folder, before the server starts.
    pub fn start(prepare: &str) -> Self {
        let cluster = Self { folder: shell("mktemp -d /tmp/keepsake-cluster.XXXXXX"), port: free_port() };
        cluster.run(&format!(
            "initdb -D data -U keepsake -E UTF8 --no-locale --no-sync -A trust
            echo \"listen_addresses = '127.0.0.1'\nunix_socket_directories = '$PWD'\" >>data/postgresql.conf
            {prepare}"
        ));
        cluster.serve("data", cluster.port);
        cluster
    }

    pub fn run(&self, script: &str) -> String {
        shell(&format!("cd {}\n{script}", self.folder))
    }

    pub fn serve(&self, data: &str, port: u16) {
        self.run(&format!("pg_ctl -s -w -D {data} -l {data}.log -o '-p {port}' start"));
    }

    pub fn url(&self) -> String {
        url_of(self.port)
    }

    pub fn sql(&self, port: u16, statement: &str) -> String {
        self.run(&format!("psql -XAtq {} -c \"{statement}\"", url_of(port)))
    }

    /// Starts a PgBouncer that pools transactions over two connections, and returns its port.
    pub fn pooler(&self) -> u16 {
        let port = free_port();
        self.run(&format!(
            "echo '\"keepsake\" \"\"' >users.txt
            printf '%s\\n' '[databases]' '* = host=127.0.0.1 port={}' '[pgbouncer]' 'listen_addr = 127.0.0.1' \
                'listen_port = {port}' 'unix_socket_dir =' 'auth_type = trust' 'auth_file = users.txt' \
                'pool_mode = transaction' 'default_pool_size = 2' 'server_round_robin = 1' \
                'logfile = pooler.log' 'pidfile = pooler.pid' >pooler.ini
            pgbouncer -q -d pooler.ini",
            self.port
        ));
        eventually("the pooler listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        port
    }

    /// Sends a signal to every process of the first server.
    pub fn signal(&self, signal: &str) {
        self.run(&format!("pid=$(head -1 data/postmaster.pid); kill -{signal} $pid; pkill -{signal} -P $pid"));
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.run(
            "set +e; pid=$(head -1 data/postmaster.pid) && kill -CONT $pid && pkill -CONT -P $pid
            [ ! -f pooler.pid ] || kill $(cat pooler.pid)
            for data in */; do pg_ctl -s -D $data -m immediate stop; done; rm -rf $PWD",
        );
    }
}
