//! The image opcodes. There are 15,000, and they are so regular that this module describes them in the place of rows.

/// An image opcode, such as `IMAGE_SAMPLE_LZ_V1_V2_nsa_gfx11`, without the size of its data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageOp<'a> {
    /// `IMAGE_SAMPLE_LZ`
    operation: &'a str,
    /// `_V2_nsa_gfx11`: the size of the address, and the encoding.
    encoding: &'a str,
}

/// Where an image instruction's modifiers stand among the operands that follow its channel mask.
#[derive(Clone, Copy, Debug)]
pub struct ImageModifiers {
    pub cache_policy: usize,
    /// TFE and LWE, which ask for a status word.
    pub status: &'static [usize],
    pub d16: usize,
}

impl<'a> ImageOp<'a> {
    pub fn named(name: &'a str) -> Option<ImageOp<'a>> {
        let (operation, sizes) = name.split_once("_V")?;
        let encoding = sizes.strip_prefix(|digit: char| digit.is_ascii_digit())?;
        if !operation.starts_with("IMAGE_") || !encoding.starts_with("_V") {
            return None;
        }
        Some(ImageOp { operation, encoding })
    }

    /// The name of the opcode with so many dwords of data.
    pub fn name(self, dwords: u32) -> String {
        format!("{}_V{dwords}{}", self.operation, self.encoding)
    }

    /// Whether it reads the channels that a mask names.
    pub fn loads_channels(self) -> bool {
        (self.operation.starts_with("IMAGE_LOAD") || self.operation.starts_with("IMAGE_SAMPLE"))
            && !self.operation.ends_with("_nortn")
    }

    pub fn may_store(self) -> bool {
        self.operation.starts_with("IMAGE_STORE") || self.operation.starts_with("IMAGE_ATOMIC")
    }

    /// None for the encodings of gfx12 and later.
    pub fn modifiers(self) -> Option<ImageModifiers> {
        let (cache_policy, status, d16): (_, &[usize], _) = match self.encoding.rsplit('_').next()? {
            "gfx10" | "gfx11" => (2, &[5, 6], 7),
            "gfx90a" => (1, &[3], 5),
            address_size if address_size.starts_with('V') => (1, &[3, 4], 6),
            _ => return None,
        };
        Some(ImageModifiers { cache_policy, status, d16 })
    }
}
