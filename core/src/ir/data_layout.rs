//! The `target datalayout` string.

/// Sizes and alignments of the scalar types. Widths are in bits and alignments in bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct DataLayout {
    pub big_endian: bool,
    /// Where `alloca` puts an object unless it says otherwise.
    pub stack_address_space: u32,
    /// Address space 0 comes first.
    pointers: Vec<Pointer>,
    ints: Alignments,
    floats: Alignments,
    vectors: Alignments,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Pointer {
    space: u32,
    bits: u32,
    align: u32,
}

/// Widths with their alignments, narrowest first.
type Alignments = Vec<(u32, u32)>;

impl Default for DataLayout {
    /// What an empty string means.
    fn default() -> Self {
        DataLayout {
            big_endian: false,
            stack_address_space: 0,
            pointers: vec![Pointer { space: 0, bits: 64, align: 8 }],
            ints: vec![(1, 1), (8, 1), (16, 2), (32, 4), (64, 4)],
            floats: vec![(16, 2), (32, 4), (64, 8), (128, 16)],
            vectors: vec![(64, 8), (128, 16)],
        }
    }
}

impl DataLayout {
    /// The error is the part of `text` that makes no sense. Parts that do not bear on sizes are skipped.
    pub fn parse(text: &str) -> Result<DataLayout, &str> {
        let mut layout = DataLayout::default();
        for part in text.split('-').filter(|part| !part.is_empty()) {
            layout.apply(part).ok_or(part)?;
        }
        Ok(layout)
    }

    fn apply(&mut self, part: &str) -> Option<()> {
        let (letter, rest) = part.split_at_checked(1)?;
        let mut fields =
            rest.split(':').map(|field| if field.is_empty() { Some(0) } else { field.parse::<u32>().ok() });
        let mut next = || fields.next().flatten();
        let bytes = |bits: u32| (bits >= 8 && bits.is_power_of_two()).then_some(bits / 8);
        let table = match letter {
            "i" => &mut self.ints,
            "f" => &mut self.floats,
            "v" => &mut self.vectors,
            "p" => {
                let (space, bits) = (next()?, next().filter(|bits| (8..=256).contains(bits))?);
                let pointer = Pointer { space, bits, align: bytes(next()?)? };
                match self.pointers.iter_mut().find(|known| known.space == space) {
                    Some(known) => *known = pointer,
                    None => self.pointers.push(pointer),
                }
                return Some(());
            }
            "e" | "E" => {
                self.big_endian = letter == "E";
                return Some(());
            }
            "A" => {
                self.stack_address_space = next()?;
                return Some(());
            }
            "a" | "m" | "n" | "s" | "F" | "G" | "P" | "S" => return Some(()),
            _ => return None,
        };
        let entry = (next()?, bytes(next()?)?);
        match table.binary_search_by_key(&entry.0, |known| known.0) {
            Ok(index) => table[index] = entry,
            Err(index) => table.insert(index, entry),
        }
        Some(())
    }

    pub fn pointer_bits(&self, space: u32) -> u32 {
        self.pointer(space).bits
    }

    pub fn pointer_align(&self, space: u32) -> u32 {
        self.pointer(space).align
    }

    fn pointer(&self, space: u32) -> &Pointer {
        self.pointers.iter().find(|pointer| pointer.space == space).unwrap_or(&self.pointers[0])
    }

    /// An unlisted width is aligned like the next wider one, or like the widest.
    pub(super) fn int_align(&self, bits: u32) -> u32 {
        self.ints.iter().find(|known| known.0 >= bits).or(self.ints.last()).map_or(1, |known| known.1)
    }

    pub(super) fn float_align(&self, bits: u32) -> u32 {
        listed_or_natural(&self.floats, bits)
    }

    pub(super) fn vector_align(&self, bits: u32) -> u32 {
        listed_or_natural(&self.vectors, bits)
    }
}

fn listed_or_natural(table: &Alignments, bits: u32) -> u32 {
    table.iter().find(|known| known.0 == bits).map_or(bits.div_ceil(8).next_power_of_two(), |known| known.1)
}
