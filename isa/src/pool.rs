//! Columns of lists. A row is a place in a shared pool, not a pointer, so it is small and needs no relocation.

/// A list of `T` for each row.
pub(crate) struct Lists<T: 'static> {
    pub pool: &'static [T],
    pub starts: &'static [u32],
    pub lengths: &'static [u16],
}

impl<T> Lists<T> {
    #[inline]
    pub fn get(&self, row: u16) -> &'static [T] {
        let start = self.starts[usize::from(row)] as usize;
        &self.pool[start..start + usize::from(self.lengths[usize::from(row)])]
    }
}

/// A string for each row.
pub(crate) struct Strings {
    pub pool: &'static str,
    pub starts: &'static [u32],
    pub lengths: &'static [u16],
}

impl Strings {
    #[inline]
    pub fn get(&self, row: u16) -> &'static str {
        let start = self.starts[usize::from(row)] as usize;
        &self.pool[start..start + usize::from(self.lengths[usize::from(row)])]
    }

    pub fn count(&self) -> u16 {
        self.starts.len() as u16
    }

    pub fn position(&self, text: &str) -> Option<u16> {
        (0..self.count())
            .find(|&row| usize::from(self.lengths[usize::from(row)]) == text.len() && self.get(row) == text)
    }

    /// Finds `text` among `rows`, which must be sorted.
    pub fn search(&self, mut rows: std::ops::Range<u16>, text: &str) -> Option<u16> {
        while !rows.is_empty() {
            let middle = rows.start.midpoint(rows.end);
            match self.get(middle).cmp(text) {
                std::cmp::Ordering::Equal => return Some(middle),
                std::cmp::Ordering::Less => rows.start = middle + 1,
                std::cmp::Ordering::Greater => rows.end = middle,
            }
        }
        None
    }
}

/// A set of numbers for each row, as bits without the empty words at either end.
pub(crate) struct Sets {
    pub first_words: &'static [u16],
    pub words: Lists<u32>,
}

impl Sets {
    #[inline]
    pub fn contains(&self, row: u16, number: u16) -> bool {
        let word = (number / 32).wrapping_sub(self.first_words[usize::from(row)]);
        self.words.get(row).get(usize::from(word)).is_some_and(|bits| bits >> (number % 32) & 1 != 0)
    }
}
