//! What each kind of text looks like. No meaning rests on colour alone.

use ratatui::style::{Color, Style};

use crate::config::keys::chat::{THEME, ThemeName};
use crate::{Result, Workspace};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Strong,
    Faint,
    Accent,
    Good,
    Caution,
    Bad,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Theme {
    name: ThemeName,
    colour_allowed: bool,
}

impl Theme {
    #[cfg(test)]
    pub const TEST: Self = Self { name: ThemeName::Terminal, colour_allowed: true };

    pub fn of(workspace: &Workspace) -> Result<Self> {
        Ok(Self {
            name: workspace.config.get(&THEME)?,
            colour_allowed: workspace.env.get("NO_COLOR").is_none(),
        })
    }

    pub fn cycle(&mut self) {
        self.name = match self.name {
            ThemeName::Terminal => ThemeName::Dark,
            ThemeName::Dark => ThemeName::Light,
            ThemeName::Light => ThemeName::Mono,
            ThemeName::Mono => ThemeName::Terminal,
        };
    }

    /// Background, text, faint, accent, good, caution and bad.
    fn palette(self) -> Option<[Color; 7]> {
        use Color::{Cyan, Green, Red, Reset, Yellow};
        match self.name {
            _ if !self.colour_allowed => None,
            ThemeName::Mono => None,
            ThemeName::Terminal => Some([Reset, Reset, Reset, Cyan, Green, Yellow, Red]),
            ThemeName::Dark => Some([234, 253, 245, 75, 114, 221, 203].map(Color::Indexed)),
            ThemeName::Light => Some([231, 235, 242, 25, 28, 130, 160].map(Color::Indexed)),
        }
    }

    pub fn base(self) -> Style {
        self.palette()
            .map_or_else(Style::new, |[background, text, ..]| Style::new().bg(background).fg(text))
    }

    pub fn style(self, tone: Tone) -> Style {
        let style = Style::new();
        match (tone, self.palette()) {
            (Tone::Strong, _) | (Tone::Accent | Tone::Caution | Tone::Bad, None) => style.bold(),
            (Tone::Plain, _) | (Tone::Good, None) => style,
            (Tone::Faint, None | Some([_, _, Color::Reset, ..])) => style.dim(),
            (Tone::Faint, Some([_, _, faint, ..])) => style.fg(faint),
            (Tone::Accent, Some([.., accent, _, _, _])) => style.fg(accent),
            (Tone::Good, Some([.., good, _, _])) => style.fg(good),
            (Tone::Caution, Some([.., caution, _])) => style.fg(caution),
            (Tone::Bad, Some([.., bad])) => style.fg(bad),
        }
    }
}
