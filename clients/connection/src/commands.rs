//! Slash commands, and running those that only report.

use stell_proto::v1::{
    Caller, Command, CommandKind, ListCommandsRequest, RunCommandRequest, RunCommandResponse,
};
use tonic::Status;

use crate::Connection;

impl Connection {
    pub async fn list_commands(&self, caller: Option<Caller>) -> Result<Vec<Command>, Status> {
        let listed = self.commands().list_commands(ListCommandsRequest { caller }).await?;
        Ok(listed.into_inner().commands)
    }

    /// Runs the request's line if that is a slash command which needs no turn.
    pub async fn report(
        &self,
        request: RunCommandRequest,
    ) -> Result<Option<RunCommandResponse>, Status> {
        let word = request.line.split(char::is_whitespace).next();
        let Some(name) = word.and_then(|word| word.strip_prefix('/')) else { return Ok(None) };
        let commands = self.list_commands(request.caller.clone()).await?;
        if !commands.iter().any(|it| it.name == name && it.kind() == CommandKind::Report) {
            return Ok(None);
        }
        Ok(Some(self.commands().run_command(request).await?.into_inner()))
    }
}
