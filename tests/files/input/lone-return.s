// test: compile
// PACKETS: 1
if (!p0) jumpr r31
