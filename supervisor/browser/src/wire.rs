//! The protocol's messages: JSON, each with a NUL after it.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use chromiumoxide_cdp::cdp::browser_protocol::target::SessionId;
use chromiumoxide_types::Command;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use crate::{Error, lock, shorten, text};

pub(crate) const DEADLINE: Duration = Duration::from_secs(30);
const MAX_MESSAGE_BYTES: u64 = 32 << 20;
const MAX_UNSENT: usize = 2_048;

type Answer = Result<Box<RawValue>, Error>;

#[derive(Debug)]
pub(crate) struct Wire {
    outbox: mpsc::Sender<Vec<u8>>,
    last_id: AtomicU64,
    /// `None` once the browser has ended.
    waiting: Mutex<Option<HashMap<u64, Caller>>>,
}

#[derive(Debug)]
struct Caller {
    tab: Option<SessionId>,
    answer: oneshot::Sender<Answer>,
}

#[derive(Debug)]
pub(crate) struct Event<'a> {
    pub(crate) method: &'a str,
    /// The tab that it is about.
    pub(crate) session: Option<SessionId>,
    pub(crate) params: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<'a> {
    id: Option<u64>,
    method: Option<&'a str>,
    session_id: Option<SessionId>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    #[serde(default)]
    error: Value,
}

impl Wire {
    /// Gives it with the messages for [`speak`].
    pub(crate) fn new() -> (Self, mpsc::Receiver<Vec<u8>>) {
        let (outbox, unsent) = mpsc::channel(MAX_UNSENT);
        let waiting = Mutex::new(Some(HashMap::new()));
        (Self { outbox, last_id: AtomicU64::new(0), waiting }, unsent)
    }

    /// Gives a command to a tab, or else to the browser.
    pub(crate) async fn call<C: Command>(
        &self,
        tab: Option<&SessionId>,
        command: C,
    ) -> Result<C::Response, Error> {
        self.call_as(tab, command).await
    }

    /// As `call`, with a type of the caller's for the answer.
    pub(crate) async fn call_as<T: DeserializeOwned>(
        &self,
        tab: Option<&SessionId>,
        command: impl Command,
    ) -> Result<T, Error> {
        let answer = self.exchange(tab, message(tab, command)).await?;
        serde_json::from_str(answer.get()).map_err(|error| {
            Error::Page(format!(
                "the browser's answer is wrong: {}",
                shorten(&error.to_string(), 200)
            ))
        })
    }

    /// Gives a command, and does not wait. It fails only if the browser has stopped reading.
    pub(crate) fn post(&self, tab: Option<&SessionId>, command: impl Command) -> bool {
        self.send(self.fresh_id(), message(tab, command)).is_ok()
    }

    /// Even for a command whose answer nobody wants: the browser refuses an id that is still in use.
    fn fresh_id(&self) -> u64 {
        self.last_id.fetch_add(1, Relaxed) + 1
    }

    async fn exchange(&self, tab: Option<&SessionId>, message: Value) -> Answer {
        let (id, (answer, answered)) = (self.fresh_id(), oneshot::channel());
        {
            let mut waiting = lock(&self.waiting);
            let waiting = waiting.as_mut().ok_or(Error::Gone)?;
            waiting.retain(|_, caller| !caller.answer.is_closed());
            waiting.insert(id, Caller { tab: tab.cloned(), answer });
        }
        self.send(id, message)?;
        timeout(DEADLINE, answered).await.map_err(|_| Error::Silent)?.map_err(|_| Error::Gone)?
    }

    fn send(&self, id: u64, mut message: Value) -> Result<(), Error> {
        message["id"] = id.into();
        self.outbox.try_send(format!("{message}\0").into_bytes()).map_err(|error| match error {
            mpsc::error::TrySendError::Full(_) => Error::Silent,
            mpsc::error::TrySendError::Closed(_) => Error::Gone,
        })
    }

    /// Fails the calls to a tab that has gone, which the browser would leave unanswered.
    pub(crate) fn abandon(&self, tab: &SessionId) {
        let mut waiting = lock(&self.waiting);
        let Some(waiting) = waiting.as_mut() else { return };
        for (_, caller) in waiting.extract_if(|_, caller| caller.tab.as_ref() == Some(tab)) {
            let _ = caller.answer.send(Err(Error::Closed));
        }
    }

    pub(crate) fn hang_up(&self) {
        *lock(&self.waiting) = None;
    }

    /// Returns when the browser's output ends. A message that is too long or wrong is left out.
    pub(crate) async fn listen(&self, output: impl AsyncRead + Unpin, hear: impl Fn(Event<'_>)) {
        let (mut output, mut is_rest) = (BufReader::with_capacity(64 << 10, output), false);
        loop {
            let mut bytes = Vec::new();
            let read = (&mut output).take(MAX_MESSAGE_BYTES).read_until(0, &mut bytes).await;
            if !matches!(read, Ok(1..)) {
                return;
            }
            let is_whole = bytes.pop() == Some(0);
            if is_whole && !is_rest {
                mend(&mut bytes);
                self.receive(&bytes, &hear);
            } else if let Some(id) = leading_id(&bytes).filter(|_| !is_rest) {
                let why = format!("the browser's answer is over {} MiB", MAX_MESSAGE_BYTES >> 20);
                self.answer(id, Err(Error::Refused(why)));
            }
            is_rest = !is_whole;
        }
    }

    fn receive(&self, bytes: &[u8], hear: &impl Fn(Event<'_>)) {
        match serde_json::from_slice(bytes) {
            Ok(Envelope { id: Some(id), result, error, .. }) => {
                let failure = || Error::Page(shorten(text(&error["message"]), 500));
                self.answer(id, result.map(ToOwned::to_owned).ok_or_else(failure));
            }
            Ok(Envelope { method: Some(method), session_id, params: Some(params), .. }) => {
                hear(Event { method, session: session_id, params });
            }
            _ => {}
        }
    }

    fn answer(&self, id: u64, answer: Answer) {
        if let Some(caller) = lock(&self.waiting).as_mut().and_then(|waiting| waiting.remove(&id)) {
            let _ = caller.answer.send(answer);
        }
    }
}

/// Returns when the browser's input is closed.
pub(crate) async fn speak(mut unsent: mpsc::Receiver<Vec<u8>>, mut input: impl AsyncWrite + Unpin) {
    while let Some(message) = unsent.recv().await {
        if input.write_all(&message).await.is_err() {
            return;
        }
    }
}

fn message(tab: Option<&SessionId>, command: impl Command) -> Value {
    let mut message = json!({ "method": command.identifier(), "params": command });
    if let Some(tab) = tab {
        message["sessionId"] = json!(tab);
    }
    message
}

fn leading_id(message: &[u8]) -> Option<u64> {
    let digits = message.strip_prefix(br#"{"id":"#)?.split(|byte| *byte == b',').next()?;
    str::from_utf8(digits).ok()?.parse().ok()
}

/// Replaces the escapes of lone surrogates, which a page makes by cutting an emoji in two, and
/// which no Rust string can hold.
fn mend(json: &mut [u8]) {
    let unit = |json: &[u8], at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix(br"\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut at = 0;
    while at < json.len() {
        if json[at] != b'\\' {
            at += 1;
            continue;
        }
        at += match (unit(json, at), unit(json, at + 6)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => 12,
            (Some(0xd800..=0xdfff), _) => {
                json[at..at + 6].copy_from_slice(br"\ufffd");
                6
            }
            _ => 2,
        };
    }
}

#[cfg(test)]
mod tests {
    use chromiumoxide_cdp::cdp::browser_protocol::page::StopLoadingParams;

    use super::*;

    #[test]
    fn half_an_emoji_is_replaced_and_a_whole_one_kept() {
        let mut json = br#""\ud83d\ude00 \ud83d \\ud83d \ude00""#.to_vec();
        mend(&mut json);
        assert_eq!(
            serde_json::from_slice::<String>(&json).unwrap(),
            "😀 \u{fffd} \\ud83d \u{fffd}"
        );
    }

    #[test]
    fn no_two_commands_have_one_id() {
        let (wire, mut unsent) = Wire::new();
        let [first, second] = [(); 2].map(|()| {
            wire.post(None, StopLoadingParams::default());
            unsent.try_recv().unwrap()
        });
        assert_ne!(first, second);
    }

    #[tokio::test]
    async fn an_answer_that_is_too_long_fails_its_call_and_no_other() {
        let (wire, _unsent) = Wire::new();
        let long = "x".repeat(MAX_MESSAGE_BYTES as usize);
        let output =
            format!("{{\"id\":1,\"result\":\"{long}\"}}\0nonsense\0{{\"id\":2,\"result\":7}}\0");
        let call = || wire.call_as::<Value>(None, StopLoadingParams::default());
        let listen = async {
            wire.listen(output.as_bytes(), |_| {}).await;
            wire.hang_up();
        };

        let (first, second, third, ()) = tokio::join!(call(), call(), call(), listen);

        assert!(matches!(first, Err(Error::Refused(_))), "{first:?}");
        assert_eq!((second, third), (Ok(json!(7)), Err(Error::Gone)));
    }
}
