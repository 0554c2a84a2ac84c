//! The segments of one lane of some merged registers, kept so that one more register joins a large set cheaply.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::liveness::Segment;

/// A run of this length or less always takes in the next.
const MAX_SHORT_RUN: usize = 32;

/// Sorted lists, each less than half as long as the one before. Segments that overlap have one value.
#[derive(Default)]
pub(super) struct Runs<'a>(SmallVec<[Cow<'a, [Segment]>; 1]>);

impl<'a> Runs<'a> {
    pub fn new(sorted: &'a [Segment]) -> Runs<'a> {
        Runs(SmallVec::from_buf([sorted.into()]))
    }

    /// Whether both hold the same value wherever both are live.
    pub fn agrees_with(&self, other: &Runs<'_>) -> bool {
        self.0.iter().all(|own| other.0.iter().all(|theirs| agree(own, theirs)))
    }

    pub fn absorb(&mut self, mut other: Runs<'a>) {
        if other.0[0].len() > self.0[0].len() {
            std::mem::swap(self, &mut other);
        }
        for mut run in other.0 {
            while let Some(last) = self.0.last().filter(|last| last.len() <= MAX_SHORT_RUN.max(2 * run.len())) {
                run = merged(last, &run).into();
                self.0.pop();
            }
            self.0.push(run);
        }
    }
}

fn agree(first: &[Segment], second: &[Segment]) -> bool {
    let (long, short) = if first.len() >= second.len() { (first, second) } else { (second, first) };
    short.iter().all(|segment| {
        let later = &long[long.partition_point(|other| other.end <= segment.start)..];
        later.iter().take_while(|other| other.start < segment.end).all(|other| other.value == segment.value)
    })
}

fn merged<'a>(mut first: &'a [Segment], mut second: &'a [Segment]) -> Vec<Segment> {
    let mut all: Vec<Segment> = Vec::with_capacity(first.len() + second.len());
    loop {
        if second.first().is_some_and(|other| first.first().is_none_or(|own| other.start < own.start)) {
            std::mem::swap(&mut first, &mut second);
        }
        let Some(&next) = first.split_off_first() else { return all };
        match all.last_mut() {
            Some(last) if next.start <= last.end && next.value == last.value => last.end = last.end.max(next.end),
            _ => all.push(next),
        }
    }
}
