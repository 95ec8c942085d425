package server

func (s *Server) wireReconciliation() {}
