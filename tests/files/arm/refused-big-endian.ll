; test: compile
target triple = "armebv7-unknown-linux-gnueabihf" ; error[unsupported]: big-endian ARM code is not generated
@word = global i32 1
