// test: compile
	.text
twice:
	add	r0, r0, r0 // error[unknown-input]: this is assembly, but not Hexagon's
	bx	lr
