package server

func (s *Server) wireReports() error { return nil }
