//! Rust as rustc compiles it for the host: 64-bit `usize`, wide pointers, pairs of results and `u128`.
#![no_std]

unsafe extern "C" {
    safe fn draw() -> u32;
    safe fn note(value: u32);
    fn checkpoint(name: *const u8);
}

enum Token<'a> {
    Number(u64),
    Word(&'a [u8]),
    Pair(i16, i16),
}

trait Measure {
    fn measure(&self) -> u128;
}

impl Measure for Token<'_> {
    fn measure(&self) -> u128 {
        match *self {
            Token::Number(number) => u128::from(number).wrapping_pow(3) / (u128::from(number >> 20) | 1),
            Token::Word(word) => word.iter().rev().enumerate().map(|(at, &byte)| u128::from(byte) << (at % 100)).sum(),
            Token::Pair(x, y) => x.checked_mul(y).unwrap_or(x.saturating_sub(y)) as u128,
        }
    }
}

#[inline(never)]
fn token(bytes: &[u8], kind: u32) -> Option<Token<'_>> {
    Some(match kind % 3 {
        0 => Token::Number(u64::from_be_bytes(*bytes.first_chunk()?)),
        1 => Token::Word(bytes.split(|byte| byte % 16 == 0).max_by_key(|word| word.len())?),
        _ => Token::Pair(bytes.iter().map(|&byte| i16::from(byte)).max()?, (kind as f32 * 0.01) as i16),
    })
}

#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    for _ in 0..60 {
        let bytes: [u8; 40] = core::array::from_fn(|_| draw() as u8);
        if let Some(token) = bytes.get(draw() as usize % 44..).and_then(|rest| token(rest, draw())) {
            let measure = core::hint::black_box(&token as &dyn Measure).measure();
            [measure, measure.rotate_left(45), measure.leading_zeros().into()].iter().for_each(|&part| note(part as u32));
        }
    }
    unsafe { checkpoint(c"tokens".as_ptr().cast()) };
    0
}
