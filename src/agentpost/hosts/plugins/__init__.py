"""The processes through which the hosts' plugins reach the post office."""
