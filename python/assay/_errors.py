"""What the package raises."""


class InputError(ValueError):
    """A bad option, property or file."""


class SystemFailure(RuntimeError):
    """The system under test died, hung or broke the protocol."""


class InternalError(RuntimeError):
    """A fault in assay itself."""


class AssayWarning(UserWarning):
    """Something that may make a result other than you meant it, such as a label that has not shown."""
