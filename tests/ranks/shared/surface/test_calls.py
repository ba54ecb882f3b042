from processes import passes


def test_none_in_place_of_a_handle_is_an_error_and_no_crash(tmp_path):
    passes(
        tmp_path,
        """
        import pytest
        for kind, names in [(MPI.Request, "Wait wait Test"), (MPI.Comm, "Barrier Get_rank recv")]:
            for name in names.split():
                with pytest.raises((TypeError, AttributeError)):
                    getattr(kind, name)(None)
        """,
        1,
    )


def test_a_call_can_be_inspected_as_mpi4pys_can(tmp_path):
    passes(
        tmp_path,
        """
        import inspect
        assert inspect.getfullargspec(comm.Send).args == ["self", "buf", "dest", "tag"]
        """,
        1,
    )
