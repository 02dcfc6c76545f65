"""./dev study: experiments on where a change of motion pays."""
