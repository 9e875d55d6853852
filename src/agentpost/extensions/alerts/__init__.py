"""What a person is to be alerted to. It only reads: who was told what is kept with the address."""
