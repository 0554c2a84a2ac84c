//! Parts of `core` that lean on a back end: formatting through trait objects, sorting, enums, wide integers, floats.
#![no_std]

use core::fmt::{self, Write};
use core::hint::black_box;
use core::sync::atomic::{AtomicU32, Ordering};

struct Line {
    bytes: [u8; 160],
    length: usize,
}

impl Write for Line {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let end = self.length + text.len();
        self.bytes.get_mut(self.length..end).ok_or(fmt::Error)?.copy_from_slice(text.as_bytes());
        self.length = end;
        Ok(())
    }
}

fn prints(expected: &str, arguments: fmt::Arguments<'_>) -> bool {
    let mut line = Line { bytes: [0; 160], length: 0 };
    line.write_fmt(arguments).is_ok() && line.bytes[..line.length].iter().eq(expected.as_bytes())
}

#[derive(Debug, Clone, Copy)]
enum Token<'a> {
    Number(i64),
    Word(&'a str),
    End,
}

fn token(text: &str) -> Token<'_> {
    match text.parse() {
        Ok(number) => Token::Number(number),
        Err(_) if text.is_empty() => Token::End,
        Err(_) => Token::Word(text),
    }
}

fn sorted_squares() -> [u16; 12] {
    let mut squares = core::array::from_fn(|index| (black_box(index as u16 + 5)).pow(2) % 47);
    squares.sort_unstable();
    squares
}

static COUNTER: AtomicU32 = AtomicU32::new(5);

/// The number of the first check that fails, or 0.
#[unsafe(no_mangle)]
pub extern "C" fn main() -> i32 {
    let factorial: u128 = (1..=black_box(30u128)).product();
    let mut words = black_box("-12,né,").split(',').map(token);
    let length = |token| match token {
        Token::Number(number) => number,
        Token::Word(word) => word.chars().count() as i64,
        Token::End => 100,
    };
    let total: i64 = words.clone().map(length).sum();
    let steps: [&dyn Fn(i32) -> Option<i32>; 2] = [&|x| x.checked_mul(3), &|x| Some(x.saturating_sub(i32::MAX))];
    let checks = [
        prints("265252859812191058636308480000000", format_args!("{factorial}")),
        prints(
            "[Some(Number(-12)), Some(Word(\"né\")), Some(End)]",
            format_args!("{:?}", [(); 3].map(|()| words.next())),
        ),
        prints("[2, 3, 6, 8, 17, 21, 25, 27, 28, 34, 36, 37]", format_args!("{:?}", sorted_squares())),
        prints(
            "0.30000000000000004 0x00ff",
            format_args!("{} {:#06x}", black_box(0.1) + 0.2, black_box(300.0f32) as u8),
        ),
        steps.iter().try_fold(black_box(-7), |x, step| step(x)) == Some(i32::MIN),
        total == 90,
        COUNTER.fetch_add(2, Ordering::SeqCst) == 5 && COUNTER.swap(0, Ordering::Acquire) == 7,
    ];
    checks.iter().position(|passed| !passed).map_or(0, |index| index as i32 + 1)
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    unsafe extern "C" {
        safe fn abort() -> !;
    }
    abort()
}
