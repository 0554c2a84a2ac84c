// test: compile
// PACKETS: 2
#define COUNT r2
#define BEGIN(name) .globl name; name:
BEGIN(tick)
	{ COUNT = add(COUNT,#1)
#ifdef TRACE
	  COUNT = #0
#endif
	}
	{ jumpr r31 }
