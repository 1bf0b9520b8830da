//! How a chunk's data reaches the card and leaves it, which depends on where its packets lie.

use std::ops::Range;

use smaccel_sm4::BLOCK_LEN;

use crate::pinned::pinned_bytes_at;

/// A gap between inputs is worth copying up to this size, plus a quarter of the packet after it.
const SMALL_GAP: usize = 64;

/// Addresses in one pinned buffer, from a chunk's first packet to the end of its latest.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: usize,
    end: usize,
    buffer_end: usize,
}

impl Span {
    fn starting(start: usize) -> Option<Self> {
        pinned_bytes_at(start).map(|left| Self { start, end: start, buffer_end: start + left })
    }

    #[inline]
    fn up_to(self, packet: &Range<usize>) -> Option<Self> {
        (self.start <= packet.start && packet.end <= self.buffer_end)
            .then_some(Self { end: packet.end, ..self })
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        self.end - self.start
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    /// Pinned and end to end: the kernel writes a mirror of it on the card, which one copy brings down.
    Mirrored,
    /// Pinned, with gaps that belong to someone else: the kernel writes across the link, which is slower.
    Scattered,
    /// Other memory, or in place, where a copy that failed part way would lose data.
    Staged,
}

#[derive(Clone, Copy, Default)]
pub struct Route {
    /// Copied up as it is. No kernel reads its gaps.
    pub source: Option<Span>,
    pub outputs: Option<Span>,
    has_gaps: bool,
    is_misaligned: bool,
}

impl Route {
    /// Before a first packet, whose buffers start at these addresses.
    pub fn starting(input: usize, output: usize) -> Self {
        Self { source: Span::starting(input), outputs: Span::starting(output), ..Self::default() }
    }

    /// After a packet at these addresses. One that is in place has no output.
    #[inline]
    pub fn with(self, input: Range<usize>, output: Option<Range<usize>>) -> Self {
        let is_near =
            |span: &Span| (span.end..=span.end + SMALL_GAP + input.len() / 4).contains(&input.start);
        let source = self.source.filter(is_near).and_then(|span| span.up_to(&input));
        let Some((outputs, output)) = self.outputs.zip(output) else {
            return Self { source, ..Self::default() };
        };
        Self {
            source,
            outputs: outputs.up_to(&output),
            has_gaps: self.has_gaps || output.start != outputs.end,
            is_misaligned: self.is_misaligned || !output.start.is_multiple_of(BLOCK_LEN),
        }
    }

    #[inline]
    pub fn target(&self) -> Target {
        match self.outputs {
            Some(_) if !self.has_gaps => Target::Mirrored,
            Some(_) if !self.is_misaligned => Target::Scattered,
            _ => Target::Staged,
        }
    }
}
