package server

func (s *Server) wireReconciliation() error { return nil }
