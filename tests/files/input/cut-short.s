// test: compile
// PACKETS: 1
	{ r1 = memub(r0+#3) }
	{ r1 = add(r1,#1) // error[unmatched-brace]: never closed
