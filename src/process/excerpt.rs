//! The start and end of a command's output, in memory that does not grow with the output.

pub struct Excerpt {
    text: String,
    limit: usize,
    /// Where the gap in `text` is, and how many bytes it stands for.
    gap: Option<(usize, usize)>,
}

impl Excerpt {
    pub fn new(limit: usize) -> Self {
        Self { text: String::new(), limit, gap: None }
    }

    pub fn push_line(&mut self, line: &str) {
        self.text.extend([line, "\n"]);
        if self.text.len() / 2 > self.limit {
            self.shorten();
        }
    }

    pub fn finish(mut self) -> String {
        if self.text.len() > self.limit {
            self.shorten();
        }
        if let Some((at, bytes)) = self.gap {
            self.text.insert_str(at, &format!("\n[… {bytes} bytes left out …]\n"));
        }
        self.text
    }

    fn shorten(&mut self) {
        let (at, bytes) = self.gap.unwrap_or((self.text.floor_char_boundary(self.limit / 3), 0));
        let tail = self.text.ceil_char_boundary(self.text.len() - (self.limit - at));
        self.text.drain(at..tail);
        self.gap = Some((at, bytes + tail - at));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_stays_small_and_equals_the_whole_output_abridged() {
        for lines in [0, 3, 12, 5_000] {
            let (mut excerpt, mut whole) = (Excerpt::new(100), String::new());
            for line in (0..lines).map(|number| format!("línea {number}")) {
                excerpt.push_line(&line);
                whole.extend([&line, "\n"]);
                assert!(excerpt.text.len() < 250);
            }
            assert_eq!(excerpt.finish(), crate::text::abridge(&whole, 100));
        }
    }
}
