//! The messages of a conversation, kept within a model's context without a model's help.

use genai::chat::{ChatMessage, ChatRole, ContentPart};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text;

/// What is kept of an old tool result or argument.
const STUB_BYTES: usize = 300;
const LISTED_CALLS: usize = 40;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Conversation {
    messages: Vec<ChatMessage>,
    /// The newest of the tool calls whose messages are gone, in a few words each.
    forgotten: Vec<String>,
}

impl Conversation {
    pub fn push(&mut self, message: ChatMessage) {
        self.messages.push(message);
    }

    pub fn has_begun(&self) -> bool {
        self.messages.last().is_some_and(|last| last.role == ChatRole::Tool)
    }

    pub fn bytes(&self) -> usize {
        self.messages.iter().map(ChatMessage::size).sum()
    }

    /// What to send.
    pub fn messages(&self) -> Vec<ChatMessage> {
        let mut messages = self.messages.clone();
        if let (Some(first), [_, ..]) = (messages.first_mut(), &self.forgotten[..]) {
            let list = self.forgotten.join("\n- ");
            first.content.push(format!(
                "\n\nYour earlier tool calls are left out to save room. The last were:\n- {list}"
            ));
        }
        messages
    }

    /// Shrinks towards `target` bytes: first old tool output, and then whole old exchanges. What
    /// the user said stays, and so does the last exchange. Returns whether anything went.
    pub fn compact(&mut self, target: usize, describe: impl Fn(&str, &Value) -> String) -> bool {
        let before = self.bytes();
        let (mut bytes, old) = (before, self.messages.len().saturating_sub(2));
        for message in &mut self.messages[..old] {
            if bytes > target {
                bytes -= message.size();
                (&mut message.content).into_iter().for_each(shorten);
                bytes += message.size();
            }
        }
        // A call and its result go together, as no API takes one without the other.
        let (mut at, mut drop_result) = (0, false);
        self.messages.retain(|message| {
            let calls = message.content.tool_calls();
            let drop_call = bytes > target && at + 1 < old && !calls.is_empty();
            let goes = drop_call || drop_result;
            if goes {
                bytes -= message.size();
                self.forgotten
                    .extend(calls.iter().map(|call| describe(&call.fn_name, &call.fn_arguments)));
            }
            (at, drop_result) = (at + 1, drop_call);
            !goes
        });
        self.forgotten.drain(..self.forgotten.len().saturating_sub(LISTED_CALLS));
        bytes < before
    }
}

fn shorten(part: &mut ContentPart) {
    let cut = |long: &mut String| {
        if long.len() > STUB_BYTES * 2 {
            *long = text::abridge(long, STUB_BYTES).into_owned();
        }
    };
    match part {
        ContentPart::ToolResponse(response) => cut(&mut response.content),
        ContentPart::ToolCall(call) => {
            for argument in
                call.fn_arguments.as_object_mut().into_iter().flat_map(|all| all.values_mut())
            {
                if let Value::String(argument) = argument {
                    cut(argument);
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use genai::chat::{ToolCall, ToolResponse};
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    proptest! {
        #[test]
        fn compaction_keeps_the_task_the_last_result_and_whole_exchanges(
            sizes in prop::collection::vec(0..5_000usize, 1..30),
            target in 0..40_000usize,
        ) {
            let mut conversation = Conversation::default();
            conversation.push(ChatMessage::user("the task"));
            for (n, &size) in sizes.iter().enumerate() {
                let call = ToolCall {
                    call_id: n.to_string(), fn_name: "read".into(), fn_arguments: json!({}), thought_signatures: None,
                };
                conversation.push(vec![call].into());
                conversation.push(ToolResponse::new(n.to_string(), "x".repeat(size)).into());
            }
            conversation.compact(target, |name, _| name.to_owned());

            let messages = conversation.messages();
            prop_assert_eq!(messages[0].content.first_text(), Some("the task"));
            prop_assert!(conversation.bytes() <= target || messages.len() == 3);
            prop_assert_eq!(messages.len() / 2 + conversation.forgotten.len(), sizes.len());
            for pair in messages[1..].chunks(2) {
                prop_assert_eq!(&pair[0].content.tool_calls()[0].call_id, &pair[1].content.tool_responses()[0].call_id);
            }
            let last = &messages[messages.len() - 1].content.tool_responses()[0].content;
            prop_assert_eq!(last.len(), sizes[sizes.len() - 1]);
        }
    }
}
