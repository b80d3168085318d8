"""Whether statements agree or clash, what follows from that, and whether a memory can be believed."""
