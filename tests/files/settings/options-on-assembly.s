// test: compile --target arm --cpu cortex-a9
// warning[ignored-option]: the target `arm` is ignored
// warning[ignored-option]: the CPU `cortex-a9` is ignored
// PACKETS: 1
{ r0 = #1; r1 = #2 }
