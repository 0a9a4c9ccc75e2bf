//! A fake GitHub for the repository `o/r`, with a real bare repository as its remote.
//!
//! It keeps state, pages its lists, honours ETags and can be made to fail. With
//! `SQUAD_TEST_EXCHANGES` set to a folder, it writes each exchange there, for
//! `.ci/checks/github.sh` to hold to GitHub's OpenAPI description.

mod routes;
mod server;
mod shapes;
mod world;

use std::ffi::OsStr;
use std::sync::{Arc, Mutex, MutexGuard};

pub use server::Fault;
pub use world::{OWNER, World};

use super::Project;

pub struct GitHub {
    /// A project that is pushed to the remote, and whose commands talk to this server.
    pub project: Project,
    world: Arc<Mutex<World>>,
    server: Arc<tiny_http::Server>,
}

impl GitHub {
    pub fn new(project: &Project) -> Self {
        Self::under(project, "")
    }

    /// With its REST API under `prefix`, as on Enterprise Server.
    pub fn under(project: &Project, prefix: &'static str) -> Self {
        let server = Arc::new(server::listen());
        let api = format!("http://{}{prefix}", server.server_addr());
        let remote = project.home.join("remote.git");
        project.git([OsStr::new("init"), "-q".as_ref(), "--bare".as_ref(), remote.as_ref()]);
        project.git([OsStr::new("remote"), "add".as_ref(), "origin".as_ref(), remote.as_ref()]);
        project.git(["push", "-q", "origin", "main"]);
        let world = Arc::new(Mutex::new(World::new(project.in_folder(&remote), api.clone())));
        std::thread::spawn({
            let (server, world) = (Arc::clone(&server), Arc::clone(&world));
            move || server::serve(&server, &world, prefix)
        });
        let project = project
            .with_env("GITHUB_API_URL", api)
            .with_env("GITHUB_REPOSITORY", "o/r")
            .with_env("GH_TOKEN", server::TOKEN)
            .with_env("SQUAD_GITHUB_PAUSE", "1ms");
        Self { project, world, server }
    }

    /// The server waits while this is held.
    pub fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap()
    }

    /// Runs Git in the bare repository.
    pub fn remote(&self) -> Project {
        self.world().remote.clone()
    }

    /// Another clone, as a second machine or a person would have.
    pub fn clone_as(&self, name: &str) -> Project {
        let clone = self.project.in_folder(self.project.home.join(name));
        clone.git([OsStr::new("clone"), "-q".as_ref(), self.remote().root.as_ref(), ".".as_ref()]);
        clone
    }
}

impl Drop for GitHub {
    fn drop(&mut self) {
        self.server.unblock();
    }
}
