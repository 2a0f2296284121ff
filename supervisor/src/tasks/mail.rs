//! Mail between a lead and its tasks. It is logged once in the lead's log, where its number is its
//! `seq`, and a recipient's log says which number it has had last. So no crash repeats or drops any.

use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Author, MailDelivered, MailSent, Purpose, UserMessage};

use super::schedule;
use crate::session::{Mail, Session, Task};
use crate::words::title_of;

pub(crate) const USER: &str = "user";
const STELL: &str = "stell";

/// Moves a task's mail into its subagent's open turn. If there is none, the mail waits for the next.
pub(super) fn deliver(lead: &Session, task: &Task, child: &Session) -> Result<(), Problem> {
    let Some(last) = task.mail.last() else { return Ok(()) };
    child.append_with(|state| {
        let new =
            task.mail.iter().filter(|mail| state.is_active() && mail.number > state.last_mail);
        new.map(message).collect()
    })?;
    let through = child.read(|state| state.last_mail).min(last.number);
    let is_news = task.mail[0].number <= through;
    lead.append(
        is_news.then_some(Data::MailDelivered(MailDelivered { to: task.number(), through })),
    )
}

pub(super) fn deliver_to_lead(lead: &Session) -> Result<(), Problem> {
    if lead.read(|state| state.board.mail.is_empty()) {
        return Ok(());
    }
    lead.append_with(|state| state.board.mail.iter().map(message).collect()).map(drop)
}

fn message(Mail { number, sent }: &Mail) -> Data {
    let (author, text) = match sent.from.as_str() {
        USER => (Author::User, sent.text.clone()),
        STELL => (Author::Stell, sent.text.clone()),
        // Quoted, so that no line of it can pass for the user's or for other mail.
        from => {
            (Author::Agent, format!("Mail from {from}:\n> {}", sent.text.replace('\n', "\n> ")))
        }
    };
    let (author, purpose) = (author.into(), Purpose::Mail.into());
    Data::UserMessage(UserMessage { text, author, purpose, about: *number, ..Default::default() })
}

pub(super) fn advertisement(task: &Task, to: u32) -> Data {
    let (id, title) = (&task.terms.id, title_of(&task.terms.prompt));
    Data::MailSent(MailSent {
        from: STELL.to_owned(),
        to,
        text: format!(
            "The task {id} is on the board, for whoever is first with task_claim: {title}"
        ),
        origin: schedule::advertisement(task, to),
    })
}
