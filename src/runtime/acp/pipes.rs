//! An ACP agent's output, within the limits that every other agent's has.

use std::io::{self, BufRead, BufReader, PipeReader, Read};
use std::pin::Pin;
use std::sync::mpsc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, ReadBuf};

use crate::process::{MAX_LINE_BYTES, check_output};
use crate::runtime::fault::Tail;

/// How long to wait for the end of stderr, in case a process that escaped holds it open.
const DRAIN: Duration = Duration::from_secs(1);

/// A reader that fails once it has passed a limit.
pub struct Limited<R> {
    reader: R,
    total: usize,
    /// The bytes since the last line end.
    line: usize,
}

impl<R> Limited<R> {
    pub fn new(reader: R) -> Self {
        Self { reader, total: 0, line: 0 }
    }

    fn count(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.total += bytes.len();
        self.line = match memchr::memrchr(b'\n', bytes) {
            Some(end) => bytes.len() - end - 1,
            None => self.line + bytes.len(),
        };
        check_output("it", self.total, self.line).map_err(io::Error::other)
    }
}

impl<R: AsyncRead + Unpin> AsyncRead for Limited<R> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.reader).poll_read(context, buffer))?;
        Poll::Ready(self.count(&buffer.filled()[before..]))
    }
}

/// Reads `stderr` on a thread. Call the result once the agent has gone, for its last lines.
pub fn last_lines(stderr: PipeReader) -> impl FnOnce() -> Tail {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let (mut stderr, mut tail, mut line) =
            (BufReader::new(stderr), Tail::default(), Vec::new());
        while let Ok(1..) = stderr.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line) {
            tail.push(&String::from_utf8_lossy(&line));
            line.clear();
        }
        sender.send(tail).ok();
    });
    move || receiver.recv_timeout(DRAIN).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::MAX_OUTPUT_BYTES;

    #[test]
    fn short_lines_pass_until_the_total_is_over_its_limit() {
        let (mut output, mut chunk) = (Limited::new(()), vec![b'x'; 1 << 20]);
        chunk[(1 << 20) - 2] = b'\n';
        let passed = (0..1_000).take_while(|_| output.count(&chunk).is_ok()).count();
        assert_eq!(passed << 20, MAX_OUTPUT_BYTES);
    }
}
