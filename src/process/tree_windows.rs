//! A child and its descendants as one job object, which Windows ends when our handle closes.

use std::io;
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};

use process_wrap::std::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};

use super::Mark;
use crate::Env;

pub fn shell(env: &Env, line: &str) -> Command {
    let mut command = env.command("cmd");
    // `cmd` does not follow the quoting rules that `arg` applies.
    command.args(["/D", "/S", "/C"]).raw_arg(format!("\"{line}\""));
    command
}

pub fn folder_remover(folder: &Path) -> Command {
    let mut command = Command::new("cmd");
    // `cmd` does not look for more variables in a variable's value.
    command.env("FOLDER", folder).args(["/D", "/C"]).raw_arg("rd /s /q \"%FOLDER%\"");
    command
}

pub fn spawn_detached(mut command: Command) -> io::Result<Child> {
    const NEW_PROCESS_GROUP_WITHOUT_WINDOW: u32 = 0x0800_0200;
    command.creation_flags(NEW_PROCESS_GROUP_WITHOUT_WINDOW).spawn()
}

pub struct Tree(Box<dyn ChildWrapper>);

impl Tree {
    /// No process can leave a job object, so there is no need to look for the mark.
    pub fn spawn(command: Command, _mark: Option<Mark>) -> io::Result<Self> {
        CommandWrap::from(command).wrap(KillOnDrop).wrap(JobObject).spawn().map(Self)
    }

    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.0.try_wait()
    }

    /// An error means that the job has gone already.
    pub fn end(&mut self) {
        self.0.kill().ok();
    }
}
